FROM _suppressions_at(TIMESTAMPTZ 'infinity')
