// Modules that are in a site and not in the repository, for check_javascript.py.
declare module "*/manifest.js";
declare module "*/pdfium/index.js";
declare module "*/tesseract/core.js";
