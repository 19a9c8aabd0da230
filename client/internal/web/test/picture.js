// Takes the README's picture of the playground: node picture.js FILE
import { launch, open, sees, serve } from "./browser.js";

const cleanUps = [];
const t = { after: (cleanUp) => cleanUps.unshift(cleanUp) };
const browser = await launch();
const page = await open(t, browser, `${(await serve(t)).url}#playground?example=clouds&at=6_0`);
await sees(page, /^Visit/);
await page.screenshot({ path: process.argv[2] });
for (const cleanUp of cleanUps) await cleanUp();
await browser.close();
