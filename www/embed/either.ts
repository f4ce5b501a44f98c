// Loads the element in the form that suits the page: the small module from a server, or the classic script from disk.

const fromDisk = location.protocol === "file:";
const { src } = document.currentScript as HTMLScriptElement;
const script = document.createElement("script");
if (!fromDisk) script.type = "module";
script.src = new URL(fromDisk ? "optiscope.js" : "element.js", src).href;
document.head.append(script);

export {};
