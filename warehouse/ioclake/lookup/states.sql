SELECT value AS name, enrichment, verdict FROM _enrichment_state WHERE value IN (SELECT unnest(getvariable('names')))
