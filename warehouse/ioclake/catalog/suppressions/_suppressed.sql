SELECT key, reason FROM _suppressed_spans WHERE starts < now() AND now() <= ends
