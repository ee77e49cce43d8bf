FROM _report_index WHERE verdict IN ('malicious', 'suspicious')
