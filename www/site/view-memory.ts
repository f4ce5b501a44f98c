// Where the reader left each view, in this tab.

import { rememberedText, rememberText } from "../state/tab-memory.js";

type Part = "fragment" | "step" | "draft" | "inspector";

export const remember = (view: string, part: Part, value: string) => rememberText(`optiscope.${view}.${part}`, value);

export const remembered = (view: string, part: Part) => rememberedText(`optiscope.${view}.${part}`);
