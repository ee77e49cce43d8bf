FROM _spans_at(TIMESTAMPTZ 'infinity') ORDER BY key
