SELECT feed, listed, only_here, "first", compared, median_lead_days, sighted, sighted_only_here FROM feed_scores
