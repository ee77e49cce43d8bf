SELECT value, enrichment, verdict FROM _enrichment_state WHERE value IN (SELECT unnest(getvariable('names')))
