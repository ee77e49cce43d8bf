FROM _indicator_status('_indicator_summary', '_enrichment_state')
