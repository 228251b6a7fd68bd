// Modules that are fetched or made, and so are not in the repository, for check_javascript.py.
declare module "onnxruntime-node";
declare module "*/eld/entries/static.extrasmall.js";
declare module "*/manifest.js";
declare module "*/pdfium/index.js";
declare module "*/tesseract/core.js";
