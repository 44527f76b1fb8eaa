"""The batch report: CSV tables, a page per region, histograms and rooflines."""
