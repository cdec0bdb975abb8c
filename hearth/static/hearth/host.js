// What a viewer knows of the page around it. A server page, a share link and an offline file each give one.

/**
 * @typedef {Record<string, string | number | boolean | string[] | null | undefined>} Parameters
 * @typedef {object} HostSettings
 * @property {string} [viewUrl] where views are fetched; absent in an offline file
 * @property {string} [historyUrl] the page of one row's history
 * @property {string} [codeUrl] a pattern with {path} and {line}
 * @property {string} [codePrefix] the build machine's folder, dropped from paths in code links
 * @property {{kind: string, name: string, url: string}[]} [related] the run's artifacts of other kinds
 * @property {boolean} [withholdsSource]
 */

/** Sorted by name and without empty values, so that one view always has one address. */
function toQuery(/** @type {Parameters} */ parameters) {
  const query = new URLSearchParams();
  for (const name of Object.keys(parameters).sort()) {
    for (const value of [parameters[name]].flat()) {
      if (value || value === 0) query.append(name, value === true ? "1" : String(value));
    }
  }
  return query;
}

export class Host {
  /** @param {HostSettings} settings @param {string} prefix of view names and state, for a viewer inside another */
  constructor(settings, prefix = "") {
    this.settings = settings;
    this.prefix = prefix;
    this.offline = !settings.viewUrl;
    this.withholdsSource = Boolean(settings.withholdsSource);
    this.related = settings.related ?? [];
  }

  /** A host for an embedded viewer: its view "first" is asked for as "NAME-first", and its state is kept apart. */
  nested(/** @type {string} */ name) {
    return new Host(this.settings, `${this.prefix}${name}-`);
  }

  /** The bytes of `Document.view`. Rejects with a message that is fit to show. @returns {Promise<Response>} */
  async view(/** @type {string} */ name, /** @type {Parameters} */ parameters = {}) {
    const query = toQuery(parameters).toString();
    const key = this.prefix + name + (query && `?${query}`);
    if (this.offline) return embeddedView(key);
    for (;;) {
      const response = await fetch(this.settings.viewUrl + key).catch(() => null);
      if (!response) throw new Error("The server cannot be reached. Check the connection, then reload the page.");
      if (response.redirected) throw new Error("You are signed out. Reload the page to sign in again.");
      if (response.ok) return response;
      const wait = response.status === 503 && response.headers.get("Retry-After");
      if (!wait) {
        const problem = await response.json().catch(() => ({}));
        throw new Error(problem.detail ?? `The server answered ${response.status}. Reload the page.`);
      }
      await new Promise((resume) => setTimeout(resume, 1000 * Number(wait)));
    }
  }

  /** State lives after the URL's "#", so Back works and a share link keeps the view. Every viewer honours "select". */
  get(/** @type {string} */ name) {
    return this.getAll(name)[0] ?? "";
  }

  getAll(/** @type {string} */ name) {
    return new URLSearchParams(location.hash.slice(1)).getAll(this.prefix + name);
  }

  /** Changes some of the state (an empty value removes it), then tells the listeners. */
  set(/** @type {Parameters} */ changes, { replace = false } = {}) {
    const state = new URLSearchParams(location.hash.slice(1));
    for (const name of Object.keys(changes)) state.delete(this.prefix + name);
    for (const [name, value] of toQuery(changes)) state.append(this.prefix + name, value);
    if (state.toString() === location.hash.slice(1)) return;
    history[replace ? "replaceState" : "pushState"](null, "", `#${state}`);
    dispatchEvent(new HashChangeEvent("hashchange"));
  }

  onChange(/** @type {() => void} */ listener) {
    addEventListener("hashchange", listener);
  }

  /** The history of a summary's row, or null where there is none to show. */
  historyUrl(/** @type {string} */ name, file = "") {
    return this.settings.historyUrl ? `${this.settings.historyUrl}?${toQuery({ name, file })}` : null;
  }

  /** A line on the code host at the run's commit, or null. */
  codeUrl(/** @type {string} */ file, line = 0) {
    const { codeUrl, codePrefix = "" } = this.settings;
    const path = file.startsWith(codePrefix) && codePrefix ? file.slice(codePrefix.length).replace(/^\//, "") : file;
    if (!codeUrl || !path || /^(\/|<|\.\.|\w+:)/.test(path)) return null;
    const encoded = path.replace(/^\.\//, "").split("/").map(encodeURIComponent).join("/");
    return codeUrl.replace("{path}", encoded).replace("{line}", String(line || 1));
  }

  /** Links that open the run's artifacts of another kind with something selected. */
  relatedLinks(/** @type {string} */ kind, /** @type {string} */ select) {
    const links = this.related.filter((artifact) => artifact.kind === kind);
    return links.map(({ name, url }) => ({ name, url: `${url}#${toQuery({ select })}` }));
  }
}

let embedded;

async function embeddedView(/** @type {string} */ key) {
  embedded ??= JSON.parse(document.getElementById("embedded-views").textContent);
  if (!(key in embedded)) throw new Error("This view is not part of the exported file. Open it on the server.");
  // Fetching a data: URL would be shorter, but it lets the browser draw an empty frame before the first picture.
  const text = atob(embedded[key]);
  const bytes = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
  const packed = new ReadableStream({
    start(stream) {
      stream.enqueue(bytes);
      stream.close();
    },
  });
  return new Response(packed.pipeThrough(new DecompressionStream("gzip")));
}
