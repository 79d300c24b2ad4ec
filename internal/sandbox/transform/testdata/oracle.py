"""Run aws-sam-translator on the JSON templates in a list on stdin, and print the list of results."""
import json
import socket
import sys

from samtranslator.parser.parser import Parser
from samtranslator.plugins.application.serverless_app_plugin import ServerlessAppPlugin
from samtranslator.translator.translator import Translator
import boto3


def offline(*args, **kwargs):
    raise RuntimeError("the oracle may not use the network")


socket.socket.connect = socket.socket.connect_ex = socket.getaddrinfo = offline


class Repository:
    """Answers in place of the Serverless Application Repository."""

    def create_cloud_formation_template(self, **_):
        return {"TemplateUrl": "https://example.invalid/app.yaml", "TemplateId": "1", "Status": "ACTIVE"}


class ManagedPolicies:
    """Answers in place of IAM."""

    def load(self):
        return {}


def package(node):
    """Point local paths at a bucket, as `sam package` does."""
    if isinstance(node, dict):
        for key, value in node.items():
            if key in ("CodeUri", "ContentUri", "DefinitionUri") and isinstance(value, str) and not value.startswith("s3://"):
                node[key] = "s3://packaged/code"
            package(node[key])


def translate(job):
    package(job["template"])
    shared = job["template"].get("Globals", {}).get("Function", {})
    for resource in job["template"]["Resources"].values():
        if resource["Type"] == "AWS::Serverless::Function" and not {"CodeUri", "InlineCode", "ImageUri"} & {*shared, *resource["Properties"]}:
            resource["Properties"]["CodeUri"] = "s3://packaged/code"
    known = {"AWS::Partition": "aws", "AWS::Region": "us-east-1", **job["parameters"]}
    plugins = [ServerlessAppPlugin(sar_client=Repository(), parameters=known)]
    translator = Translator(None, Parser(), plugins=plugins, boto_session=boto3.Session(region_name="us-east-1"))
    try:
        return translator.translate(job["template"], job["parameters"], get_managed_policy_map=ManagedPolicies().load)
    except Exception as error:
        sys.exit(str([cause.message for cause in getattr(error, "causes", [])] or repr(error)))


json.dump([translate(job) for job in json.load(sys.stdin)], sys.stdout)
