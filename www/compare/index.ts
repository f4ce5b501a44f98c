// Fair comparisons: what runs are called, their own problem settings, seeds and the results table.

import { addStyles } from "../styles/sheet.js";
import styles from "./compare.css?inline";

addStyles(styles);

export { nameRuns, ownWords } from "./names.js";
export { ownProblem } from "./own-problem.js";
export { resultsTable } from "./results.js";
export { seedsRow } from "./seeds.js";
