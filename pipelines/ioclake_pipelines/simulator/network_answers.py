"""What the service says about a URL, a domain or an address."""

from datetime import date, timedelta
from ipaddress import ip_address, ip_network

from ioclake_pipelines.simulator.file_answers import FILE_TYPE, Json, scan, tags, timestamp
from ioclake_pipelines.simulator.names import SANDBOXES, URL_ENGINES, Family, Network
from ioclake_pipelines.simulator.world import Serial, World, is_benign

_STREET, _PHONE = "1 Example Road", "+1.5555550100"
_ENGINE_RESULTS = {"download": "malware", "redirect": "malware", "phishing": "phishing", "c2": "c2"}


def url_data(world: World, value: str) -> Json:
    random, url = world.random("url answer", value), world.find_url(value)
    file, found = url.file, scan(world, url.file)
    level = random.choices(("malicious", "suspicious", "unknown"), (88, 9, 3))[0]
    flagging = random.sample(URL_ENGINES, {"malicious": random.randint(2, 8), "suspicious": 1, "unknown": 0}[level])
    served = [file] if url.use in ("download", "redirect") else []
    final = (
        f"https://{world.host(file.family, file.serial.day, 1).name}/{file.name}" if url.use == "redirect" else value
    )
    return {
        "multiengines": {name: _ENGINE_RESULTS[url.use] if name in flagging else "safe" for name in URL_ENGINES},
        "threat_level": level,
        "sandbox": {
            "threat_level": found.level if served else "unknown",
            "submit_time": found.time,
            "file_name": file.name if served else "index.html",
            "file_type": FILE_TYPE if served else "HTML",
            "sample_sha256": file.sha256 if served else world.digest(64, "page", value),
            "tag": tags(file) if served else {"s": ["html"], "x": ["", ""]},
            "sb_status": "OK",
            "sandbox_type": SANDBOXES[0],
            "sandbox_type_list": list(SANDBOXES[:2]),
        },
        "details": {
            "headers": {"Server": "nginx", "Content-Type": "application/octet-stream" if served else "text/html"},
            "lastSeen": timestamp(file.serial.day, random),
            "ip": url.host.address,
            "finalUrl": final,
            "url": value,
            "sha256s": [each.sha256 for each in served],
            "status": 1,
            "httpStatusCode": 200,
            "historyScans": [
                {"fileName": each.name, "sha256": each.sha256, "multiEngines": found.ratio, "fileType": FILE_TYPE}
                for each in served
            ],
        },
        "me_positives": len(flagging),
        "me_ratio": f"{len(flagging)}/{len(URL_ENGINES)}",
    }


def domain_data(world: World, name: str) -> Json:
    random, host = world.random("domain answer", name), world.find_host(name)
    families = [host.family] if host.family else []
    # Most bad hosts are registered for the purpose; the others are old sites that were broken into.
    age = random.randint(1, 12) if families and random.random() < 0.6 else random.randint(200, 4000)
    registered = host.since - timedelta(age)
    certificate = _certificate(world, name, host.since)
    return _judged(families, host.since) | {
        "samples": _samples(world, families, host.since),
        "pdns": [{"ip": host.address, **_basic(world.network(host.address))}],
        "whois": {
            "cdate": timestamp(registered, random),
            "edate": timestamp(host.since + timedelta(365 if families else 10_000), random),
            "udate": timestamp(host.since, random),
            "alexa": "",
            "registrar_name": f"Example {random.choice(('Names', 'Registrar', 'Discount Domains'))} Ltd",
            "name_server": "ns1.dns.example|ns2.dns.example",
            "registrant_name": "Domain Admin",
            "registrant_email": f"owner{random.randrange(8)}@mail.example",
            "registrant_company": "Example Privacy Service",
            "registrant_address": _STREET,
            "registrant_phone": _PHONE,
        },
        "ssl_certs": [{field: value for field, value in certificate.items() if field != "sha256"}],
        "umbrella_rank": {"global_rank": random.randint(600_000, 999_999) if families else random.randint(50, 900)},
        "categories": {"first_level": ["Other" if families else "Technology"], "second_level": "Hosting"},
        "sub_domains_count": str(random.randrange(6)) if families else "1000+",
        "pdns_count": "1",
        "update_time": timestamp(host.since, random),
    }


def ip_v2_data(world: World, address: str) -> Json:
    random, network = world.random("ip answer", address), world.network(address)
    families, since = _tenants(world, address)
    judged, certificate = _judged(families, since), _certificate(world, address, since)
    return judged | {
        "basic": _basic(network),
        "inbound_verdict": random.choice(("suspicious", "unknown")) if families else "benign",
        "outbound_verdict": judged["verdict"],
        "is_highly_active": len(families) > 1,
        "seen_in_honeypot": bool(families) and random.random() < 0.3,
        "samples": _samples(world, families, since),
        "asn": _asn(network),
        "whois": _whois(address, network),
        "ssl_certs": [
            {
                "protocol": "https",
                "port": 443,
                "period": [certificate["begin"], certificate["end"]],
                "digital_certificate": certificate,
            }
        ],
        "update_time": timestamp(since, random),
        "pdns_count": str(random.randint(1, 40)),
        "scene": "Data Center",
    }


def ip_community_data(world: World, address: str) -> Json:
    network, (families, since) = world.network(address), _tenants(world, address)
    return {
        "summary": {"judgments": _types(families) if families else [], "whitelist": not families, **_seen(since)},
        "basic": _basic(network),
        "asn": _asn(network),
        "ports": [
            {"port": 22, "module": "ssh", "product": "OpenSSH", "version": "8.9", "detail": "protocol 2.0"},
            {"port": 443, "module": "https", "product": "nginx", "version": "", "detail": ""},
        ],
        "cas": [{"protocol": "https", "port": 443, "digital_certificate": _certificate(world, address, since)}],
        "IP": address,
    }


def ip_v1_data(world: World, address: str) -> Json:
    data, (families, since) = ip_community_data(world, address), _tenants(world, address)
    names = [family.name for family in families]
    intel_tags = [{"tags": names, "tags_type": "virus_family"}] if names else []
    entry = {"confidence": 90, "expired": False, "intel_tags": intel_tags, "intel_types": _types(families)}
    entry |= _seen(since)
    return data | {
        "summary": data["summary"] | {"family": names, "APT": False, "threat_actor": [], "tag_categories": intel_tags},
        "intelligences": {
            "threatbook_lab": [entry | {"source": "Lab"}],
            "open_source": [entry | {"source": "blocklist.example", "confidence": 55, "expired": True}],
        },
        "samples": _samples(world, families, since),
    }


def _tenants(world: World, address: str) -> tuple[list[Family], date]:
    """The families that use the address, and since when."""
    like = world.find_host(address)
    families = [] if is_benign(address) or not like.family else world.families_at(address) or [like.family]
    return families, like.since


def _types(families: list[Family]) -> list[str]:
    return ["C2", "Malware"] if families else ["Whitelist"]


def _seen(since: date) -> Json:
    return {"first_seen": str(since), "last_seen": str(since + timedelta(200))}


def _judged(families: list[Family], since: date) -> Json:
    labels = [{"label_type": "virus_family", "lables": [family.name for family in families]}] if families else []
    entry = {"confidence": 90, "expired": False, "find_time": f"{since} 00:10:00", "update_time": f"{since} 09:30:00"}
    return {
        "threat_types": _types(families),
        "verdict": "malicious" if families else "benign",
        "intel_labels": labels,
        "intelligences": [entry | {"intel_types": _types(families), "intel_labels": labels}],
    }


def _samples(world: World, families: list[Family], day: date) -> list[Json]:
    samples = []
    for file in (world.file(Serial(day, place)) for place in range(24 if families else 0)):
        if file.family in families and (found := scan(world, file)).detecting:
            sample = {"sha256": file.sha256, "ratio": found.ratio, "scan_time": found.time}
            samples.append(sample | {"malware_type": file.family.category, "malware_family": file.family.name})
    return samples[:20]


def _basic(network: Network) -> Json:
    location = {field: getattr(network, field) for field in ("country", "city", "lng", "lat", "country_code")}
    return {"carrier": network.carrier, "location": location | {"province": network.city}}


def _asn(network: Network) -> Json:
    return {"number": network.asn, "info": f"{network.carrier.upper()}, {network.country_code}", "rank": network.risk}


def _certificate(world: World, subject: str, begin: date) -> Json:
    return {
        "sha256": world.digest(64, "certificate", subject),
        "subject": subject,
        "issuer": "Example Free CA",
        "fingerprint": world.digest(40, "fingerprint", subject),
        "purpose": "SSL client|SSL server",
        "verify": "SHA256withRSA",
        "status": "0",
        "revoked": False,
        "begin": str(begin),
        "end": str(begin + timedelta(397)),
        "status_desc": "Valid",
        "serial_number": world.digest(32, "serial", subject),
        "revoked_time": "",
    }


def _whois(address: str, network: Network) -> Json:
    block = ip_network((address, 24 if ip_address(address).version == 4 else 48), strict=False)
    handle, maintainer = f"EX{network.asn}", f"MAINT-AS{network.asn}"
    common = {"admin_c": handle, "tech_c": handle, "source": "EXAMPLE"}
    common |= {"udate": "2023-06-01 10:00:00", "update_date": "2023-06-01 10:00:00"}
    inetnum = common | {"country": network.country_code, "descr": network.carrier, "net_name": f"NET-{handle}"}
    inetnum |= {"inetnum": f"{block[0]} - {block[-1]}"}
    contact = common | {"address": _STREET, "address2": network.country, "email": "noc@network.example"}
    contact |= {"phone": _PHONE, "fax_no": _PHONE, "mnt_by": maintainer}
    maintained = {"mnt_by": maintainer, "mnt_irt": f"IRT-{handle}", "mnt_lower": maintainer}
    return {
        "inetnum": inetnum | maintained | {"descr2": "Hosting", "status": "ALLOCATED PORTABLE"},
        "inetnum2": inetnum,
        "irt": contact | {"abuse_mailbox": "abuse@network.example", "auth": "# Filtered", "irt": f"IRT-{handle}"},
        "role": contact | {"country": network.country_code, "nic_hdl": handle, "role": "Network operations"},
    }
