"""PDFs, through PDFium. The same Python drives it in a page and in CPython."""
