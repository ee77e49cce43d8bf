FROM _suppressed_at(TIMESTAMPTZ 'infinity') ORDER BY key
