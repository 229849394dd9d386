// Runs in a notebook's output. The kernel's port may be out of the browser's reach, so where the notebook's
// own server can pass requests on to it (with jupyter-server-proxy), the frame and its link go that way.
(async () => {
  const config = document.getElementById("jupyter-config-data")
  if (!config) return
  const output = document.currentScript.parentElement
  const [frame, link, advice] = ["iframe", "a", "span"].map((tag) => output.querySelector(tag))
  frame.removeAttribute("src") // it is lazy, so it has not begun to load
  const proxied = `${JSON.parse(config.textContent).baseUrl}proxy/${link.port}/`
  // This leaves the cookie. A token in the page's address would go into its websocket's, which the proxy logs.
  const answer = await fetch(`${proxied}metadata${link.search}`, {cache: "no-store"}).catch(() => null)
  if (answer?.ok) link.href = proxied
  else advice.hidden = false
  frame.src = link.href
})()
