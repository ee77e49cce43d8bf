FROM _suppressions_at(TIMESTAMPTZ 'infinity') WHERE until IS NULL OR _today() <= until
