"""What the service says about a file."""

import json
from datetime import UTC, date, datetime, time
from random import Random
from typing import Any, NamedTuple

from ioclake_pipelines.simulator.names import FILE_ENGINES, RESOLVER, SANDBOXES, TECHNIQUES
from ioclake_pipelines.simulator.world import File, Host, World

Json = dict[str, Any]

FILE_TYPE = "EXEx86"
_GUEST = "192.168.56.101"
_TEMP = "C:\\Users\\admin\\AppData\\Local\\Temp\\"
_UNSHAPED = "udp icmp tls smtp irc irc_ex smtp_ex https_ex mitm fingerprint dead_hosts"


class Scan(NamedTuple):
    """What every answer that mentions a file agrees on."""

    level: str
    detecting: list[str]
    time: str
    size: int

    @property
    def ratio(self) -> str:
        return f"{len(self.detecting)}/{len(FILE_ENGINES)}"


def scan(world: World, file: File) -> Scan:
    random = world.random("scan", file.sha256)
    level = random.choices(("malicious", "suspicious", "unknown", "clean"), (89, 7, 3, 1))[0]
    usual = (1, 4) if file.family.evasive or level == "suspicious" else (8, 22)
    detecting = random.sample(FILE_ENGINES, 0 if level in ("unknown", "clean") else random.randint(*usual))
    return Scan(level, detecting, timestamp(file.serial.day, random), random.randrange(40_000, 3_000_000))


def timestamp(day: date, random: Random) -> str:
    return f"{day} {random.randrange(24):02}:{random.randrange(60):02}:{random.randrange(60):02}"


def tags(file: File) -> Json:
    return {"s": ["exe", "pe32"], "x": [file.family.category, file.family.name]}


def file_sections(world: World, file: File, sandbox: str) -> Json:
    random, found, family = world.random("report", file.sha256), scan(world, file), file.family
    label, pid = f"{family.category}/{family.name}", random.randrange(1000, 9000, 4)
    server, payload = world.host(family, file.serial.day, 0), world.payload(file)
    drops = payload.sha256 != file.sha256 and random.random() < 0.5
    return {
        "multiengines": {
            "result": {engine: label if engine in found.detecting else "safe" for engine in FILE_ENGINES},
            "scan_time": found.time,
            "detect_rate": found.ratio,
        },
        "summary": {
            "threat_level": found.level,
            "threat_score": random.randint(*{"malicious": (70, 100), "suspicious": (35, 69)}.get(found.level, (0, 20))),
            "malware_type": family.category if found.detecting else "",
            "malware_family": family.name if found.detecting else "",
            "is_whitelist": found.level == "clean",
            "submit_time": found.time,
            "last_detection_time": found.time,
            "file_name": file.name,
            "file_type": FILE_TYPE,
            "file_size": found.size,
            "sample_sha256": file.sha256,
            "sha1": file.hashes["sha1"],
            "md5": file.hashes["md5"],
            "scenes": ["Cybercrime"] if found.level == "malicious" else [],
            "tag": tags(file),
            "sandbox_type": sandbox,
            "sandbox_type_list": list(dict.fromkeys((sandbox, *SANDBOXES[:2]))),
            "multi_engines": found.ratio,
        },
        "signature": _signatures(file, server, pid, random),
        "static": _static(world, file, server, random),
        "pstree": _processes(file, pid),
        "network": _network(world, file, server, pid, random),
        "dropped": [_dropped(world, payload)] if drops else [],
        "strings": {file.sha256: [f"{family.name}_mtx", "cmd.exe /c"], "pcap": [server.name, "POST /gate.php"]},
    }


def _signatures(file: File, server: Host, pid: int, random: Random) -> list[Json]:
    request = {"host": server.name, "request": "POST /gate.php", "uri": "/gate.php"}
    memory = {"virtual_address": "0x00400000", "size": 4096, "memory_type": "private", "pid": pid}
    common = {"gray": False, "references": [], "families": [], "attck_id": "", "attck_info": {}}
    signatures = [
        common
        | {
            "severity": 1,
            "sig_class": "Network",
            "name": "network_http",
            "description": json.dumps({"en": "Makes an HTTP request", "cn": "发起HTTP请求"}),
            "markcount": 1,
            "marks": [{"type": "generic", "generic": request}],
        }
    ]
    for attck_id in random.sample(file.family.techniques, random.randint(2, len(file.family.techniques))):
        technique = TECHNIQUES[attck_id]
        marks = [
            {"type": "generic", "generic": memory | {"process_path": _TEMP + file.name}},
            {"type": "ioc", "ioc": {"pid": [pid], "category": "mutex", "ioc": f"{file.family.name}_mtx"}},
        ]
        info = {"ID": attck_id, "title": technique.title, "Tactic": technique.tactic, "Platform": "Windows"}
        info |= {"Permissions Required": "User", "Data Sources": "Process monitoring"}
        signatures.append(
            common
            | {
                "severity": random.randint(2, 4),
                "sig_class": technique.tactic,
                "name": technique.signature,
                "description": json.dumps({"en": technique.description, "cn": "可疑行为"}),
                "markcount": len(marks),
                "marks": marks,
                "families": [file.family.name],
                "attck_id": attck_id,
                "attck_info": info | {"Contributors": "", "CAPEC ID": ""},
            }
        )
    return signatures


def _static(world: World, file: File, server: Host, random: Random) -> Json:
    sections = [
        {
            "name": name,
            "virtual_address": f"{0x1000 + number * 0x8000:#010x}",
            "virtual_size": f"{random.randrange(0x1000, 0x8000):#010x}",
            "size_of_data": "0x00008000",
            "pointer_to_rawdata": f"{0x400 + number * 0x8000:#010x}",
            "hash": world.digest(32, name, file.sha256),
            "SectionPermission": permission,
            "entropy": round(random.uniform(3, 7.99), 3),
        }
        for number, (name, permission) in enumerate(((".text", "R-E"), (".data", "RW-"), (".rsrc", "R--")))
    ]
    imports = (("KERNEL32.dll", ("CreateFileW", "VirtualAlloc")), ("WININET.dll", ("InternetOpenW",)))
    resource = {"name": "RT_ICON", "offset": "0x00011130", "size": "0x000008a8", "filetype": "data"}
    details = {
        "pe_version_info": [{"name": "OriginalFilename", "value": file.name}],
        "pe_sections": sections,
        "pe_signatures": {"product": "Document Viewer", "verified": "Unsigned", "description": "Viewer set-up"},
        "pe_imports": [
            {"dll": dll, "imports": [{"address": hex(0x409000 + 4 * n), "name": name} for n, name in enumerate(names)]}
            for dll, names in imports
        ],
        "pe_resources": [resource | {"language": "LANG_ENGLISH", "sublanguage": "SUBLANG_ENGLISH_US"}],
        "tag": tags(file)["s"],
        "pe_basic": {
            "tls_info": {},
            # A family has a few builds.
            "import_hash": world.digest(32, "imports", file.family.name, random.randrange(3)),
            "peid": ["compiler: Microsoft Visual C++"],
            "time_stamp": f"{server.since} 08:15:00",
            "entry_point_section": ".text",
            "image_base": "0x400000",
            "entry_point": hex(random.randrange(0x1000, 0x2000)),
        },
        "pe_detect": {"find_crypt": {}, "urls": [f"http://{server.name}/gate.php"]},
        "pe_exports": [{"address": "0x401a20", "name": "Start", "ordinal": 1}],
    }
    basic = {"file_type": FILE_TYPE, "file_name": file.name, "file_size": scan(world, file).size}
    return {"details": details, "basic": basic | file.hashes | {"ssdeep": _ssdeep(world, file)}}


def _processes(file: File, pid: int) -> Json:
    started = datetime.combine(file.serial.day, time(), UTC).timestamp() * 1000
    children: list[Json] = []
    commands = ([_TEMP + file.name], ["cmd.exe", "/c", "whoami"], ["whoami.exe"])
    for depth, command in reversed(list(enumerate(commands))):
        node = {
            "pid": pid + 4 * depth,
            "ppid": pid + 4 * (depth - 1),
            "process_name": command[0].rpartition("\\")[2],
            "command_line": " ".join(command),
            "argument_vector": command,
            "first_seen": started + 812.5 * depth,
            "track": True,
        }
        children = [node | {"children": children}]
    return {"children": children, "process_name": {"en": "Analysed 3 processes", "cn": "共分析了3个进程"}}


def _network(world: World, file: File, server: Host, pid: int, random: Random) -> Json:
    addresses = list(dict.fromkeys((server.address, random.choice(world.addresses(file.family)))))
    if random.random() < 0.1:
        addresses.append(f"10.0.0.{random.randrange(2, 6)}")
    flows: list[Json] = [
        {"src": _GUEST, "sport": 49_160 + n, "dst": address, "dport": 443 if n else 80, "time": 2.5 + n, "pid": pid}
        for n, address in enumerate(addresses)
    ]
    path = _TEMP + file.name
    request = {"method": "POST", "host": server.name, "uri": "/gate.php", "url": f"http://{server.name}/gate.php"}
    sent, received = _body(world, "request", file), _body(world, "response", file)
    detail = [
        {"time": 2.6, "type": kind, "size": body["file_info"]["size"], "sha256": body["sha256"]}
        for kind, body in (("request", sent), ("response", received))
    ]
    http = {"count": 1, "port": 80, "data": "POST /gate.php HTTP/1.1", "body": "id=1", "path": "/gate.php"}
    exchange = {"protocol": "http", "status": 200, "request": http["data"], "response": "HTTP/1.1 200 OK"}
    exchange |= {"req": sent, "resp": received, "process_name": file.name}
    record = "AAAA" if ":" in server.address else "A"
    answers = [{"type": record, "data": server.address, "time": 2.2}]
    return {name: [] for name in _UNSHAPED.split()} | {
        "tcp": [f | {"offset": 1024, "ppid": pid - 4, "process_path": path, "process_name": file.name} for f in flows],
        "tcp_ex": [f | {"proto": 6, "tcp_detail": detail, "proc_path": path, "proc_name": file.name} for f in flows],
        "http": [request | http | {"user-agent": "Mozilla/5.0", "version": "1.1"}],
        "http_ex": [flows[0] | request | exchange | {kind: received[kind] for kind in file.hashes}],
        "dns": [{"request": server.name, "type": record, "answers": answers, "time": 2.1}],
        "domains": [{"domain": server.name, "ip": server.address}],
        "hosts": addresses,
        "dns_servers": [RESOLVER],
    }


def _body(world: World, name: str, file: File) -> Json:
    hashes = {kind: world.digest(len(value), name, value) for kind, value in file.hashes.items()}
    info: Json = {"name": name, "size": 96, "type": "data", "ssdeep": "3:a:a", "crc32": hashes["md5"][:8].upper()}
    info |= {"sha512": world.digest(128, name, file.sha256)}
    info |= {member: [] for member in ("yara", "domains", "ips", "urls", "mails")}
    return hashes | {"file_info": info | hashes, "trid_info": []}


def _dropped(world: World, file: File) -> Json:
    found = scan(world, file)
    return {
        **file.hashes,
        "urls": [],
        "size": found.size,
        "filepath": _TEMP + file.name,
        "name": file.name,
        "crc32": world.digest(8, "crc", file.sha256).upper(),
        "ssdeep": _ssdeep(world, file),
        "type": "PE32 executable (DLL)",
        "yara": [],
        "threat_level": found.level,
    }


def _ssdeep(world: World, file: File) -> str:
    return f"3072:{world.digest(32, 'fuzzy', file.family.name)}:{world.digest(16, 'fuzzy', file.sha256)}"
