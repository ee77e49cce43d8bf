"""The invented cast: malware families, networks and engines, on reserved names and documentation numbers only."""

from typing import NamedTuple


class Family(NamedTuple):
    name: str
    category: str
    techniques: tuple[str, ...]
    evasive: bool = False
    """Most engines miss its samples."""


FAMILIES = (
    Family("AshLantern", "Backdoor", ("T1055", "T1071.001", "T1547.001", "T1082")),
    Family("BrineMoth", "Stealer", ("T1555.003", "T1056.001", "T1113", "T1041")),
    Family("CinderQuill", "Downloader", ("T1105", "T1059.001", "T1027.002")),
    Family("DuskAbacus", "Ransom", ("T1486", "T1490", "T1562.001", "T1082")),
    Family("EmberTrowel", "Rat", ("T1056.001", "T1113", "T1053.005", "T1071.001")),
    Family("FernGimlet", "CoinMiner", ("T1496", "T1053.005", "T1562.001")),
    Family("GlassNewt", "Backdoor", ("T1497", "T1055", "T1027.002", "T1071.001"), evasive=True),
    Family("HollowSpindle", "Dropper", ("T1105", "T1547.001", "T1497")),
    Family("InkThimble", "Stealer", ("T1555.003", "T1041", "T1497"), evasive=True),
    Family("JuniperLatch", "Botnet", ("T1071.001", "T1105", "T1053.005", "T1082")),
    Family("KelpAnvil", "Ransom", ("T1486", "T1490", "T1059.001")),
    Family("LoamWhistle", "Trojan", ("T1055", "T1056.001", "T1547.001")),
)


class Technique(NamedTuple):
    title: str
    tactic: str
    signature: str
    description: str


TECHNIQUES = {
    "T1027.002": Technique("Software Packing", "Defense Evasion", "packer_entropy", "Has a packed section"),
    "T1041": Technique("Exfiltration Over C2 Channel", "Exfiltration", "network_upload", "Uploads collected data"),
    "T1053.005": Technique("Scheduled Task", "Persistence", "creates_task", "Creates a scheduled task"),
    "T1055": Technique("Process Injection", "Defense Evasion", "injects_code", "Writes code into another process"),
    "T1056.001": Technique("Keylogging", "Collection", "hooks_keyboard", "Hooks the keyboard"),
    "T1059.001": Technique("PowerShell", "Execution", "runs_powershell", "Starts a hidden PowerShell"),
    "T1071.001": Technique("Web Protocols", "Command and Control", "network_beacon", "Sends regular HTTP requests"),
    "T1082": Technique("System Information Discovery", "Discovery", "reads_system", "Collects system details"),
    "T1105": Technique("Ingress Tool Transfer", "Command and Control", "downloads_file", "Downloads a program"),
    "T1113": Technique("Screen Capture", "Collection", "captures_screen", "Takes screenshots"),
    "T1486": Technique("Data Encrypted for Impact", "Impact", "encrypts_files", "Encrypts the user's documents"),
    "T1490": Technique("Inhibit System Recovery", "Impact", "deletes_shadows", "Deletes shadow copies"),
    "T1496": Technique("Resource Hijacking", "Impact", "joins_pool", "Joins a mining pool"),
    "T1497": Technique("Virtualization/Sandbox Evasion", "Defense Evasion", "detects_vm", "Looks for a sandbox"),
    "T1547.001": Technique("Registry Run Keys", "Persistence", "autorun", "Sets itself to run at start-up"),
    "T1555.003": Technique("Credentials from Web Browsers", "Credential Access", "reads_logins", "Reads saved logins"),
    "T1562.001": Technique("Disable or Modify Tools", "Defense Evasion", "stops_antivirus", "Stops security tools"),
}


class Network(NamedTuple):
    asn: int
    carrier: str
    risk: int
    country: str
    country_code: str
    city: str
    lat: str
    lng: str


NETWORKS = (
    Network(64496, "Example Offshore Hosting", 4, "Netherlands", "NL", "Amsterdam", "52.3676", "4.9041"),
    Network(64497, "Example Budget VPS", 3, "United States", "US", "Dallas", "32.7767", "-96.7970"),
    Network(64498, "Example Rack Rental", 3, "Germany", "DE", "Frankfurt", "50.1109", "8.6821"),
    Network(64499, "Example Island Servers", 2, "Singapore", "SG", "Singapore", "1.3521", "103.8198"),
    Network(64500, "Example Home Broadband", 1, "Brazil", "BR", "São Paulo", "-23.5505", "-46.6333"),
    Network(64501, "Example Metro Fibre", 1, "Japan", "JP", "", "36.2048", "138.2529"),
)
CLOUD = Network(64511, "Example Cloud", 0, "Ireland", "IE", "Dublin", "53.3498", "-6.2603")

SHARED_HOSTS = {"files.example.com": "192.0.2.10", "paste.example.org": "192.0.2.11", "go.example.net": "192.0.2.12"}
"""Benign services that anyone can put a file or a link on, with their addresses."""
RESOLVER = "192.0.2.53"
BULLETPROOF = ("203.0.113.6", "203.0.113.66", "203.0.113.166")
"""Servers that several families rent."""

FILE_ENGINES = (
    *("Alder", "Basalt", "Cairn", "Dunlin", "Egret", "Flint", "Gannet", "Heron", "Ibis", "Jasper", "Kestrel", "Larch"),
    *("Marten", "Nettle", "Osprey", "Plover", "Quartz", "Rowan", "Sorrel", "Teasel", "Umber", "Vetch", "Willow", "Yew"),
)
URL_ENGINES = ("threatbook", *(f"{name.lower()}.example" for name in FILE_ENGINES[:11]))
SANDBOXES = (
    *("win10_1903_enx64_office2016", "win7_sp1_enx64_office2013", "win7_sp1_enx86_office2013"),
    *("win7_sp1_enx86_office2010", "win7_sp1_enx86_office2007", "win7_sp1_enx86_office2003"),
    *("ubuntu_1704_x64", "centos_7_x64", "kylin_desktop_v10"),
)
HOST_WORDS = ("account", "billing", "cdn", "cloud", "docs", "mail", "parcel", "portal", "secure", "sync", "update")
LURES = ("invoice", "setup", "receipt", "update", "scan", "payslip", "viewer", "order", "driver", "contract")
