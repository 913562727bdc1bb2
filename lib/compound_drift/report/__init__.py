"""Tables, plots and pages, from data frames."""
