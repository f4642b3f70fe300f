"""`ophid view`: a record of each function after each pass, and the page that shows it."""
