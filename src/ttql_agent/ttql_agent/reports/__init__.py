"""Reports: from the files of a run or a sweep to tables, figures and a page."""
