"""From a document's text to what mi-RIM's modules read: tokens, POS tags and gazetteer hits."""
