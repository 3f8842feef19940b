"""Headless Chromium on a page from `hotlens html`."""

import json
import os

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from .lab import find_tool

FLAGS = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
         "--disable-component-update --disable-sync --window-size=1400,900")
SECONDS_BEFORE_A_HANG = 60


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = find_tool("chromium")
        for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(service=Service(find_tool("chromedriver")), options=options)
        self.pages = set()

    def open(self, path, place=""):
        """Loads the page anew, as for somebody who was sent the link."""
        self.pages.add(path.as_uri())
        self.driver.get("about:blank")
        self.driver.get(f"{path.as_uri()}#{place}")
        self.settle()

    def settle(self):
        """Lets a change of the address be noticed, and waits until its view is drawn."""
        self.driver.execute_async_script("setTimeout(arguments[0])")
        wait = WebDriverWait(self.driver, SECONDS_BEFORE_A_HANG, poll_frequency=0.02)
        wait.until(lambda _: self.all("main[aria-busy=false]"))

    @property
    def place(self):
        return self.driver.current_url.partition("#")[2]

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)", selector)

    def click(self, selector, text=""):
        """Clicks the first such element that holds `text`."""
        found = [index for index, each in enumerate(self.texts(selector)) if text in each]
        assert found, f"no {selector} holds {text!r}"
        self.all(selector)[found[0]].click()
        self.settle()

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def faults(self):
        """What the console has said and what was asked of the network, since the last call."""
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        urls = [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"]
        return ([entry["message"] for entry in self.driver.get_log("browser")]
                + [url for url in urls if url not in self.pages and not url.startswith(("data:", "chrome:"))])
