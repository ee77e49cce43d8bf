"""The fields of a file report."""

from ioclake.sources.fields import scalars as s
from ioclake.sources.fields.shapes import (
    ANY_TEXTS,
    TEXTS,
    Field,
    ListOf,
    MapOf,
    Record,
    Tree,
    each,
    ratio,
    records,
    under,
)

_HASHES = [Field("sha256", s.SHA256), Field("sha1", s.SHA1), Field("md5", s.MD5)]

_SUMMARY = under(
    "summary?",
    Field("sample_sha256", s.SHA256, "sha256", "The file's SHA-256."),
    Field("sha1", s.SHA1, comment="Its SHA-1."),
    Field("md5", s.MD5, comment="Its MD5."),
    Field("threat_level", s.THREAT_LEVEL, comment="malicious, suspicious, clean or unknown."),
    Field("threat_score", s.INTEGER, comment="The service's score. It can exceed 100."),
    Field("malware_type", s.TEXT, comment="The threat category."),
    Field("malware_family", s.TEXT, comment="The malware family."),
    Field("is_whitelist", s.BOOLEAN, "whitelisted", "The service has the file on its whitelist."),
    Field("submit_time", s.TIMESTAMP, "submitted_at", "When the file was submitted (zone unknown)."),
    Field("last_detection_time", s.TIMESTAMP, "last_detected_at", "When it was last detected (zone unknown)."),
    Field("file_name", s.TEXT, comment="The file's name."),
    Field("file_type", s.TEXT, comment="Its type."),
    Field("file_size", s.INTEGER, comment="Its size in bytes."),
    Field("scenes", TEXTS, comment="Any of Cybercrime, CS_Detect (C2 framework), RT_Tools (red team) and Exploit."),
    Field("tag.s", TEXTS, "static_tags", "Tags from static analysis."),
    Field("tag.x", TEXTS, "engine_tags", "Tags from the scan engines."),
    Field("sandbox_type", s.TEXT, comment="The sandbox environment of this analysis."),
    Field("sandbox_type_list", TEXTS, "sandbox_types", "Every environment in which analysis succeeded."),
)

_ENGINES = under(
    "multiengines?",
    *ratio("detect_rate"),
    Field("result", MapOf(s.TEXT), "engine_results", "By engine: safe, or the label that it gave."),
    Field("scan_time", s.TIMESTAMP, "scanned_at", "When the engines scanned the file (zone unknown)."),
)

# The reference lists only the keys that were observed in marks and in attck_info, so any may be absent or added.
_MARKS = records(
    Field("type", s.TEXT),
    *under(
        "generic?",
        *each(s.ANY_TEXT, "host? request? uri? memory_type? process_path?"),
        Field("virtual_address?", s.ANY_HEX),
        *each(s.ANY_INTEGER, "size? pid?"),
        Field("*", s.JSON, "other"),
    ),
    *under(
        "ioc?",
        Field("pid?", ListOf(s.ANY_INTEGER, distinct=True), "pids"),
        *each(s.ANY_TEXT, "category? ioc?"),
        Field("*", s.JSON, "other"),
    ),
)

_SIGNATURES = records(
    Field("name", s.TEXT),
    Field("sig_class", s.TEXT, "category"),
    Field("severity", s.INTEGER),
    Field("gray", s.BOOLEAN),
    Field("description", s.ENGLISH),
    Field("description", s.CHINESE, "description_cn"),
    *each(ANY_TEXTS, "families references"),
    Field("attck_id", s.ANY_TEXT, "technique_id"),
    *under(
        "attck_info",
        Field("ID?", s.ANY_TEXT, "technique_id"),
        Field("title?", s.ANY_TEXT, "technique"),
        Field("Tactic?", s.NAMES, "tactics"),
        Field("Platform?", s.NAMES, "platforms"),
        Field("Permissions Required?", s.NAMES, "permissions"),
        Field("Data Sources?", s.NAMES, "data_sources"),
        Field("CAPEC ID?", s.NAMES, "capec_ids"),
        Field("Contributors?", s.ANY_TEXT, "contributors"),
        Field("*", s.JSON, "technique_other"),
    ),
    Field("markcount", s.INTEGER, "mark_count"),
    Field("marks", _MARKS),
)

_BASIC = under(
    "static?.basic",
    *_HASHES,
    Field("file_size", s.INTEGER),
    Field("file_name", s.TEXT, "static_file_name", "The file's name, as static analysis has it."),
    Field("file_type", s.TEXT, "static_file_type", "Its type, as static analysis has it."),
    Field("ssdeep", s.TEXT, comment="Its fuzzy hash."),
)

_PE_SECTIONS = records(
    Field("name", s.TEXT),
    *each(s.HEX, "virtual_address virtual_size size_of_data pointer_to_rawdata"),
    Field("hash", s.TEXT),
    Field("SectionPermission", s.TEXT, "permissions"),
    Field("entropy", s.NUMBER),
)
_PE_IMPORTS = records(Field("dll", s.TEXT), Field("imports", records(Field("address", s.HEX), Field("name", s.TEXT))))
_PE_EXPORTS = records(Field("address", s.ANY_HEX), Field("name", s.TEXT), Field("ordinal", s.INTEGER))
_PE_RESOURCES = records(*each(s.TEXT, "name filetype language sublanguage"), *each(s.ANY_INTEGER, "offset size"))

# Only a Windows executable has the pe_ members.
_DETAILS = under(
    "static?.details",
    Field("tag", ANY_TEXTS, "detail_tags", "Tags in the details of static analysis."),
    *under(
        "pe_basic?",
        Field("import_hash", s.MD5, comment="The hash of a Windows executable's imports (imphash)."),
        Field("time_stamp", s.ANY_TIMESTAMP, "pe_compiled_at", "The time in its header (zone unknown)."),
        Field("image_base", s.ANY_HEX, "pe_image_base", "Its preferred load address."),
        Field("entry_point", s.ANY_HEX, "pe_entry_point", "Its entry point."),
        Field("entry_point_section", s.TEXT, "pe_entry_point_section", "The section that holds the entry point."),
        Field("peid", TEXTS, "pe_peid", "Packer and compiler findings, each as `key: value`."),
        Field("tls_info", s.JSON, "pe_tls_info", "Its thread-local storage."),
    ),
    Field("pe_sections?", _PE_SECTIONS, comment="Its sections, with their entropy."),
    Field("pe_imports?", _PE_IMPORTS, comment="The functions that it imports, by DLL."),
    Field("pe_exports?", _PE_EXPORTS, comment="The functions that it exports."),
    Field("pe_resources?", _PE_RESOURCES, comment="Its resources."),
    Field("pe_signatures?", Record(each(s.TEXT, "product verified description")), "pe_signing", "Its code signature."),
    Field("pe_version_info?", s.JSON, comment="Its version information."),
    Field("pe_detect?.find_crypt", s.JSON, "pe_crypto", "Cryptographic constants found in it."),
    Field("pe_detect?.urls", ANY_TEXTS, "pe_urls", "URLs found in it."),
)

_PROCESS = Record(
    [
        *each(s.INTEGER, "pid ppid"),
        Field("process_name", s.TEXT),
        Field("command_line", s.VERBATIM),
        Field("argument_vector", ListOf(s.VERBATIM), "arguments"),
        Field("first_seen", s.EPOCH_MILLISECONDS, "started_at"),
        Field("track", s.BOOLEAN),
    ]
)

_PROCESSES = under(
    "pstree?",
    Field("children", Tree(_PROCESS), "processes", "The process tree, flattened: parents first, depth 0 at the top."),
    Field("process_name.en", s.TEXT, "process_tree_title", "The heading of the process tree."),
    Field("process_name.cn", s.TEXT, "process_tree_title_cn", "The same in Chinese."),
)

_FLOW = [*each(s.ADDRESS, "src dst"), *each(s.ANY_INTEGER, "sport dport pid"), Field("time", s.ANY_NUMBER)]
_TCP = records(*_FLOW, *each(s.ANY_INTEGER, "offset ppid"), *each(s.TEXT, "process_path process_name"))
_TCP_EX = records(
    *_FLOW,
    Field("proto", s.INTEGER),
    Field("proc_path", s.TEXT, "process_path"),
    Field("proc_name", s.TEXT, "process_name"),
    Field(
        "tcp_detail",
        records(
            Field("time", s.ANY_NUMBER), Field("type", s.TEXT), Field("size", s.ANY_INTEGER), Field("sha256", s.SHA256)
        ),
        "messages",
    ),
)
_HTTP = records(
    *each(s.TEXT, "method host url uri path"),
    *each(s.ANY_INTEGER, "port count"),
    Field("user-agent", s.TEXT, "user_agent"),
    *each(s.ANY_TEXT, "version data body"),
)
_HTTP_BODY = Record(
    [
        *_HASHES,
        *under(
            "file_info",
            *_HASHES,
            *each(s.TEXT, "name type crc32 sha512 ssdeep"),
            Field("size", s.ANY_INTEGER),
            *each(ANY_TEXTS, "domains ips urls mails"),
            Field("yara", s.JSON),
        ),
        Field("trid_info", s.JSON),
    ]
)
_HTTP_EX = records(
    *_FLOW,
    *each(s.TEXT, "protocol method host uri url process_name"),
    Field("status", s.INTEGER),
    *each(s.ANY_TEXT, "request response"),
    Field("req", _HTTP_BODY, "request_body"),
    Field("resp", _HTTP_BODY, "response_body"),
    *_HASHES,
)
_DNS = records(
    *each(s.TEXT, "request type"),
    Field("answers", records(*each(s.TEXT, "type data"), Field("time", s.ANY_NUMBER))),
    Field("time", s.ANY_NUMBER),
)
_DOMAINS = records(Field("domain", s.TEXT), Field("ip", s.ADDRESS), distinct=True)
_ADDRESSES = ListOf(s.ADDRESS, distinct=True)
_UNSHAPED = "udp icmp tls smtp smtp_ex irc irc_ex https_ex mitm fingerprint dead_hosts"

_NETWORK = under(
    "network?",
    Field("hosts", _ADDRESSES, "network_hosts", "The addresses that the file contacted in the sandbox."),
    Field("domains", _DOMAINS, "network_domains", "The domains that it contacted, with their addresses."),
    Field("dns", _DNS, "network_dns", "Its DNS queries and their answers."),
    Field("dns_servers", _ADDRESSES, "network_dns_servers", "The DNS servers that it asked."),
    Field("tcp", _TCP, "network_tcp", "Its TCP connections. `time` is in seconds."),
    Field("tcp_ex", _TCP_EX, "network_tcp_ex", "Its TCP connections, with each message's size and hash."),
    Field("http", _HTTP, "network_http", "Its HTTP requests."),
    Field("http_ex", _HTTP_EX, "network_http_ex", "Its HTTP exchanges, with what each body was."),
    *(Field(key, s.JSON, f"network_{key}", f"The sandbox's `{key}` records.") for key in _UNSHAPED.split()),
)

_DROPPED = records(
    *_HASHES,
    *each(s.TEXT, "name filepath type crc32 ssdeep"),
    Field("size", s.INTEGER),
    Field("threat_level?", s.ANY_TEXT),
    Field("urls", ANY_TEXTS),
    Field("yara", s.JSON),
    distinct=True,
)

FILE = [
    *_SUMMARY,
    *_ENGINES,
    *ratio("summary?.multi_engines"),
    Field("signature?", _SIGNATURES, "signatures", "Behaviour signatures, with their ATT&CK techniques and evidence."),
    *_BASIC,
    *_DETAILS,
    *_PROCESSES,
    *_NETWORK,
    Field("dropped?", _DROPPED, comment="The files that it wrote in the sandbox."),
    Field("strings?", MapOf(ListOf(s.VERBATIM, distinct=True)), comment="Strings by source: a process, or pcap."),
]
