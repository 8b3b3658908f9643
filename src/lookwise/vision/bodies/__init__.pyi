from .observer import BodyObserver as BodyObserver
