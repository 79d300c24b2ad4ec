"""Run AWS's SAM translator on the job on stdin. Print a report on one line, and then the template."""
import sys

# The working folder is the user's project, whose modules must not stand in for the translator's.
sys.path = [folder for folder in sys.path if folder]

import gc
import json
import logging
import socket

gc.disable()
logging.disable()
report = {"parameters": set(), "features": set(), "policies": set()}


def offline(*args, **kwargs):
    raise OSError("the translator may not use the network")


socket.socket.connect = socket.socket.connect_ex = socket.getaddrinfo = offline


class Parameters(dict):
    """Notes which values the translator reads."""

    def __getitem__(self, name):
        report["parameters"].add(str(name))
        return super().__getitem__(name)

    def get(self, name, default=None):
        return self[name] if name in self else default


class Features(list):
    """Answers in place of the service's feature toggles."""

    def __bool__(self):
        return True

    def is_enabled(self, name):
        report["features"].add(name)
        return name in self


class OtherPolicies:
    """Answers in place of IAM, which is asked for the managed policies that the translator's own list lacks."""

    def load(self):
        return self

    def get(self, name):
        report["policies"].add(str(name))


def translate(job):
    try:
        import samtranslator
        from samtranslator.model.exceptions import InvalidDocumentException
        from samtranslator.translator.transform import transform
    except ImportError as error:
        report["missing"] = "%s: %s" % (sys.executable, error)
        return None
    report["version"] = samtranslator.__version__
    try:
        result = transform(job["template"], Parameters(job["parameters"]), OtherPolicies(), Features(job["features"]))
    except InvalidDocumentException as error:
        report["refusals"] = [cause.message for cause in error.causes]
        return None
    result["Resources"] = dict(sorted(result["Resources"].items()))
    return result


template = translate(json.load(sys.stdin))
print(json.dumps(report, default=sorted))
print(json.dumps(template, indent=1))
