import { capacityScreen } from "./capacity.js";
import { watchConnection } from "./connection.js";
import { dataScreen } from "./data.js";
import { box, button, make } from "./player/dom.js";
import { playgroundScreen } from "./playground.js";
import { runsScreen } from "./runs.js";

/**
 * @typedef {object} Screen
 * @property {HTMLElement} element
 * @property {(link: URLSearchParams) => void} [enter]
 * @property {() => void} [leave]
 */

/** @type {{id: string, title: string, screen: Screen}[]} */
const screens = [
  { id: "playground", title: "Playground", screen: playgroundScreen() },
  { id: "data", title: "Your data", screen: dataScreen() },
  { id: "capacity", title: "Capacity", screen: capacityScreen() },
  { id: "runs", title: "Runs", screen: runsScreen() },
];
const links = screens.map(({ id, title }) => make("a", { href: `#${id}` }, title));

function route() {
  const [id, query] = location.hash.slice(1).split("?");
  const current = screens.find((entry) => entry.id === id) ?? screens[0];
  screens.forEach(({ screen }, i) => {
    screen.element.hidden = screen !== current.screen;
    links[i].ariaCurrent = screen.element.hidden ? null : "page";
    if (screen.element.hidden) screen.leave?.();
  });
  document.title = `${current.title} · perceptron`;
  current.screen.enter?.(new URLSearchParams(query));
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

const theme = Object.assign(button("◐", switchTheme, "theme"), { ariaLabel: "Light or dark", title: "Light or dark" });
const name = box("name", make("img", { src: "icon.svg", alt: "" }), make("h1", {}, "perceptron"));
document.body.append(
  make("header", {}, name, make("nav", {}, ...links), theme),
  watchConnection(),
  make("main", {}, ...screens.map(({ screen }) => screen.element)),
);
addEventListener("hashchange", route);
route();
