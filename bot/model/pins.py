"""The models that Stubwright knows by name, pinned to the byte."""

from dataclasses import dataclass

CONVERSION = 1  # part of a converted file's name: raise it when its weights or template change


@dataclass(frozen=True)
class HubFile:
    name: str
    sha256: str

    @property
    def is_shard(self) -> bool:
        return self.name.endswith(".safetensors")


@dataclass(frozen=True)
class Pin:
    name: str
    repository: str
    revision: str
    files: tuple[HubFile, ...]  # the weights come first
    quantisation: str
    size: int  # of the GGUF file

    @property
    def needs_conversion(self) -> bool:
        return self.files[0].is_shard

    @property
    def file_name(self) -> str:
        """Changes with the weights, so that an old cache is never taken for a new pin."""
        version = f"-c{CONVERSION}" if self.needs_conversion else ""
        return f"{self.name}-{self.files[0].sha256[:8]}{version}.gguf"


_SMOLLM2_TOKENIZER = (
    HubFile("tokenizer.json", "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"),
    HubFile(
        "tokenizer_config.json", "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df"
    ),
)

_PINS = (
    Pin(
        "smollm3-3b",
        "HuggingFaceTB/SmolLM3-3B",
        "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
        (
            HubFile(
                "model-00001-of-00002.safetensors",
                "e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd",
            ),
            HubFile(
                "model-00002-of-00002.safetensors",
                "6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43",
            ),
            HubFile(
                "config.json", "c72b1031274ff4626e434d0019e88e95a767460135db9ee492eb80652b786af1"
            ),
            HubFile(
                "tokenizer.json", "7b6a500b662a34eb3f0374db856ba4ad7de4c81040571d78dc0d357238930005"
            ),
        ),
        "Q4_0",
        1_805_813_664,
    ),
    Pin(
        "qwen2.5-coder-1.5b",
        "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF",
        "f86cb2c1fa58255f8052cc32aeede1b7482d4361",
        (
            HubFile(
                "qwen2.5-coder-1.5b-instruct-q4_k_m.gguf",
                "cc324af070c2ecbfd324a30884d2f951a7ff756aba85cb811a6ec436933bb046",
            ),
        ),
        "Q4_K_M",
        1_117_320_768,
    ),
    Pin(
        "qwen2.5-coder-7b",
        "Qwen/Qwen2.5-Coder-7B-Instruct-GGUF",
        "13fb94bfda8c8cf22497dc57b78f391a9acb426a",
        (
            HubFile(
                "qwen2.5-coder-7b-instruct-q4_k_m.gguf",
                "509287f78cb4d4cf6b3843734733b914b2c158e43e22a7f4bf5e963800894d3c",
            ),
        ),
        "Q4_K_M",
        4_683_073_536,
    ),
    Pin(
        "smollm2-1.7b",
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        "31b70e2e869a7173562077fd711b654946d38674",
        (
            HubFile(
                "model.safetensors",
                "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
            ),
            HubFile(
                "config.json", "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea"
            ),
            *_SMOLLM2_TOKENIZER,
        ),
        "Q4_0",
        990_728_352,
    ),
    Pin(
        "smollm2-135m",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "12fd25f77366fa6b3b4b768ec3050bf629380bac",
        (
            HubFile(
                "model.safetensors",
                "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
            ),
            HubFile(
                "config.json", "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a"
            ),
            *_SMOLLM2_TOKENIZER,
        ),
        "Q4_0",
        91_726_400,
    ),
)

PINS = {pin.name: pin for pin in _PINS}
DEFAULT = "smollm3-3b"
