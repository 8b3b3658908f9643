"""Using a review server as its page does."""

import json

import httpx
import numpy as np
import pandas as pd


class Coder:
    def __init__(self, server, name="infant", coder="AB", blind=False):
        self.url, self.query = server.url + "api/", {"name": name, "coder": coder, "blind": blind}

    def get(self, route, **query):
        return httpx.get(self.url + route, params=self.query | query, trust_env=False, timeout=60)

    def post(self, route="edit", **body):
        return httpx.post(
            self.url + route, params=self.query, json=body, trust_env=False, timeout=60
        )

    def edit(self, kind, route="edit", **fields):
        response = self.post(route, kind=kind, **fields)
        assert response.is_success, response.text
        return response.json()

    def code(self, target, first, stop, mirrored=False, kind="code"):
        looks = [{"target": target, "first": first, "stop": stop}]
        return self.edit(kind, looks=looks, mirrored=mirrored)

    def codes(self):
        content = self.get("codes").content
        place = 4 + int.from_bytes(content[:4], "little")
        about = json.loads(content[4:place])
        for name, size, length in about["columns"]:
            about[name] = np.frombuffer(content, f"<f{size}", length, place)
            place += size * length
        return about


def frames_of(folder, name="infant"):
    return pd.read_csv(folder / f"{name}.frames.csv")


def human_looks(folder, name="infant"):
    """Give the look of each frame that a human coded."""
    frames = frames_of(folder, name)
    return frames["look"][frames["source"] == "human"].to_dict()


def run_of(folder, name="infant"):
    return json.loads((folder / f"{name}.run.json").read_bytes())
