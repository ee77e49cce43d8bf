SELECT unnest(arg_max(feeds_off, sequence)) AS feed FROM _subscriptions
