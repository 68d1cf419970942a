"""FFmpeg's filters for frames that a plain conversion gets wrong: interlaced, HDR, or with a rare colour matrix.

Each works on one frame alone, so a frame looks the same however it was reached.
"""

import threading
from functools import lru_cache

import av
from av.filter import Graph

from coparse.media.images import Size

Chain = tuple[str, ...]  # filters as FFmpeg writes them, "name=options"

# Code points of ITU-T H.273.
PQ, HLG = 16, 18
BT709 = 1
RESERVED, YCGCO = 3, 8
NEAREST_MATRIX = {RESERVED: "unknown", 10: "bt2020nc", 12: "bt709", 13: "bt709"}  # of those that swscale has
UNREADABLE_MATRIX = {11: "Y'D'zD'x", 14: "ICtCp", 15: "IPT-C2", 16: "YCgCo-Re", 17: "YCgCo-Ro"}

PEAK, WHITE = 1000, 203  # cd/m²: the brightest that is told apart, and diffuse white (ITU-R BT.2408)
_SIGNAL = "(val/maxval)"
_ROOT = f"pow({_SIGNAL},1/78.84375)"
TO_LIGHT = {  # ITU-R BT.2100's linear light, as a share of PEAK
    PQ: f"10000/{PEAK}*pow(max({_ROOT}-0.8359375,0)/(18.8515625-18.6875*{_ROOT}),1/0.1593017578125)",
    HLG: f"if(lte({_SIGNAL},0.5),{_SIGNAL}^2/3,(exp(({_SIGNAL}-0.55991073)/0.17883277)+0.28466892)/12)",
}
SYSTEM_GAMMA = {PQ: 1, HLG: 1.2}  # from that light to the screen's. It is applied to each channel, not to luminance
TO_BT709 = (  # from BT.2020's primaries, in linear light (ITU-R BT.2407)
    "colorchannelmixer=rr=1.6605:rg=-0.5876:rb=-0.0728:gr=-0.1246:gg=1.1329:gb=-0.0083:br=-0.0182:bg=-0.1006:bb=1.1187"
)
KNEE = 0.5  # of diffuse white: darker light is kept as it is, and brighter light is rolled off


def corrections(frame: av.VideoFrame, size: Size) -> Chain:
    """The filters that must run before the frame is converted to RGB at size. Most frames need none."""
    chain = ["field=top"] if frame.interlaced_frame and frame.height > 1 else []  # one field is one moment
    if frame.colorspace in NEAREST_MATRIX:
        chain += [f"setparams=colorspace={NEAREST_MATRIX[frame.colorspace]}"]
    if frame.colorspace == YCGCO:
        chain += ["setparams=colorspace=bt709", "format=yuv444p12le"]  # so that swscale leaves the values alone
        chain += ["colorspace=iall=bt709:ispace=ycgco:all=bt709"]
    if frame.color_trc in TO_LIGHT:
        chain += ["setparams=color_trc=unknown:color_primaries=unknown"]
        chain += [f"scale={size[1]}:{size[0]}:flags=area+full_chroma_int", "format=gbrp16le"]
        chain += [_curve(TO_LIGHT[frame.color_trc]), *([] if frame.color_primaries == BT709 else [TO_BT709])]
        chain += [_roll_off(SYSTEM_GAMMA[frame.color_trc])]
    return tuple(chain)


def _roll_off(gamma: float) -> str:
    """From light to an ordinary screen's signal (BT.1886), by a Möbius curve from KNEE that takes PEAK to white.

    swscale's own tone mapping takes seconds to set up, and either clips the highlights or dims the whole picture.
    """
    light, top = f"(pow({_SIGNAL},{gamma})*{PEAK / WHITE})", PEAK / WHITE - KNEE
    bend = 1 / (1 - KNEE) - 1 / top
    rolled = f"min({light},{KNEE})+max({light}-{KNEE},0)/(1+{bend}*max({light}-{KNEE},0))"
    return _curve(f"pow({rolled},1/2.4)")


def _curve(expression: str) -> str:
    return "lutrgb=" + ":".join(f"{channel}='maxval*({expression})'" for channel in "rgb")


def run(frame: av.VideoFrame, chain: Chain) -> av.VideoFrame:
    if not chain:
        return frame
    source = (
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/25"
        f":colorspace={frame.colorspace}:range={frame.color_range}"
    )
    graph = _own.graph((f"buffer={source}", *chain, "buffersink"))
    graph.vpush(frame)
    return graph.vpull()


def _graph(chain: Chain) -> Graph:
    graph = Graph()
    graph.threads = 1
    graph.link_nodes(*(graph.add(*step.split("=", 1)) for step in chain)).configure()
    return graph


class _Own(threading.local):
    """A graph takes long to set up, holds whole frames, and serves one thread at a time."""

    def __init__(self) -> None:
        self.graph = lru_cache(maxsize=2)(_graph)


_own = _Own()
