// The work is saved on the server, so after a dropped connection a reload brings it back.
function reloadOnReturn(text) {
  text.textContent = "The connection is lost. Waiting for the server…"
  const timer = setInterval(async () => {
    const answer = await fetch("static/js/bokeh.min.js", {method: "HEAD", cache: "no-store"}).catch(() => null)
    if (answer?.ok) { // a proxy answers with an error while the server is away
      clearInterval(timer)
      location.reload()
    }
  }, 1000)
}

export function render({model, view}) {
  const text = make("span", {role: "status"})
  const progress = make("progress", {"aria-label": "Progress"})
  const button = make("button", {onclick: () => model.send_msg({pressed: button.textContent})})
  const theme = make("button", {onclick: () => model.send_msg({pressed: "theme"})})
  document.head.append(make("style", {}, model.page_style))
  document.documentElement.lang = "en"
  const root = make("div", {class: "status"}, text, progress, button, theme)
  const redraw = () => {
    const {step, done, action, state, dark, address, styled} = content(model)
    if (address && address !== location.search) history.replaceState(history.state, "", address)
    document.documentElement.dataset.dark = dark
    document.documentElement.style.setProperty("--figure-state", styled ? '" (changed)"' : "none") // on every Customise link
    theme.textContent = dark ? "Light" : "Dark"
    root.dataset.state = state
    text.textContent = text.title = step ?? ""
    progress.hidden = state !== "busy"
    if (done) progress.value = done
    else progress.removeAttribute("value")
    button.hidden = !action
    button.textContent = action ?? ""
  }
  model.on("encoded", redraw)
  redraw()
  let lost = false
  view.model.document.on_event("connection_lost", () => {
    if (!lost) reloadOnReturn(text)
    lost = true
  })
  return root
}
