from .event import simulate as simulate
