export const STYLE = `
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --well: #f2f4f7; --line: #dde1e7;
  --ink: #1a1f27; --soft: #596273; --good: #17753b; --warn: #975a00; --bad: #c0282d; --unsure: #4d5f80 }
@media (prefers-color-scheme: dark) {
  :root { --page: #0f1217; --card: #181c23; --well: #11151b; --line: #2c333f;
    --ink: #e7eaef; --soft: #9aa4b5; --good: #5bcb84; --warn: #f0b44c; --bad: #ff8583; --unsure: #9db3dc }
}
.good { --tone: var(--good) } .warn { --tone: var(--warn) } .bad { --tone: var(--bad) } .unsure { --tone: var(--unsure) }
* { box-sizing: border-box; margin: 0 }
body { max-width: 68rem; margin: auto; padding: 2rem 1.25rem; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, sans-serif; overflow-wrap: anywhere }
ol, ul { padding: 0; list-style: none }
.brand, time, figcaption, summary, dt, .soft { color: var(--soft) }
.brand { margin-bottom: .75rem } .brand b { color: var(--ink) }
header, section { padding: 1.5rem; border: 1px solid var(--line); border-radius: 12px; background: var(--card) }
header { border-left: 6px solid var(--tone); background: color-mix(in srgb, var(--tone) 7%, var(--card)) }
section { margin-top: 1.25rem }
h1 { color: var(--tone); font-size: 1.85rem; line-height: 1.2; letter-spacing: -.02em }
header p { margin-top: .5rem } .lines { white-space: pre-line }
h2 { font-size: 1.25rem } h3 { font-size: 1rem } section > h3 { margin-top: 1.5rem }
dl { display: flex; flex-wrap: wrap; gap: .75rem 2.5rem; margin-top: 1.25rem }
dt, time, figcaption, summary { font-size: .82rem } dd { font-weight: 600; font-size: .92rem }
.row { display: flex; flex-wrap: wrap; align-items: center; gap: .25rem .7rem }
.row time { margin-left: auto }
.badge { padding: .1rem .6rem; border-radius: 1rem; color: var(--tone); font-size: .78rem; font-weight: 600;
  background: color-mix(in srgb, var(--tone) 13%, transparent); white-space: nowrap }
.rounds { margin-top: 1.5rem; counter-reset: round }
.rounds > li { position: relative; margin-left: .8rem; padding: 0 0 1.75rem 1.6rem; border-left: 2px solid var(--line) }
.rounds > li:last-child { padding-bottom: 0; border-color: transparent }
.rounds > li::before { counter-increment: round; content: counter(round); position: absolute; left: calc(-.8rem - 1px);
  width: 1.6rem; border-radius: 50%; background: var(--tone); color: var(--card);
  font-size: .82rem; font-weight: 700; line-height: 1.6rem; text-align: center }
.fact { display: grid; grid-template-columns: 7.25rem 1fr; margin-top: .4rem; font-size: .92rem }
.fact > b { color: var(--tone, var(--soft)); font-weight: 600 } .fact.plain > b { color: var(--soft) }
.pictures { display: grid; grid-template-columns: repeat(3, 1fr); gap: .75rem; margin-top: .75rem }
img { display: block; width: 100%; border: 1px solid var(--line); border-radius: 6px; background: #fff }
figcaption { margin-bottom: .25rem }
details { margin-top: .6rem } summary { cursor: pointer }
pre { margin-top: .4rem; padding: .75rem; border: 1px solid var(--line); border-radius: 6px; background: var(--well);
  font: .78rem/1.55 ui-monospace, Menlo, Consolas, monospace; white-space: pre-wrap }
@media (max-width: 40rem) {
  body { padding: 1rem .6rem } header, section { padding: 1rem } h1 { font-size: 1.4rem }
  dl { gap: .6rem 1.5rem } .rounds > li { padding-left: 1.3rem }
  .row time { width: 100% }
  .pictures, .fact { grid-template-columns: 1fr }
}
`;
