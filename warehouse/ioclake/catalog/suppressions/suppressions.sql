FROM _suppressed_at(TIMESTAMPTZ 'infinity')
