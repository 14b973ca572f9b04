"""Tables, plots and pages, all made from rows alone."""
