"""The report: one offline page, and its figures. All of it is drawn from tables that it is handed."""
