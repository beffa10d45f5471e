// The part of Node that configs use. Nothing here writes, connects or sees the environment.
(host) => {
  const { env, isReference, concat } = host;
  const refuse = (what) => () => host.fail(`${what} is not available: a config script gets no network, processes or writes`);
  const refuseAll = (prefix, names) => Object.fromEntries(names.split(" ").map((name) => [name, refuse(prefix + name)]));

  class URL {
    constructor(text, base) {
      Object.assign(this, host.parseURL(`${text}`, base === undefined ? "" : `${base}`));
      const pair = (name, value) => `${encodeURIComponent(name)}=${encodeURIComponent(value)}`;
      const pairs = () => this.search.slice(1).split("&").filter((p) => p);
      const store = (list) => void (this.search = list.length ? "?" + list.join("&") : "");
      this.searchParams = {
        append: (name, value) => store([...pairs(), pair(name, value)]),
        set: (name, value) => store([...pairs().filter((p) => !p.startsWith(pair(name, ""))), pair(name, value)]),
      };
    }
    get host() { return this.hostname + (this.port ? ":" + this.port : ""); }
    get origin() { return `${this.protocol}//${this.host}`; }
    get href() {
      const user = this.username + (this.password ? ":" + this.password : "");
      const slash = /^(\/|$)/.test(this.pathname) ? "" : "/";
      return `${this.protocol}//${user && user + "@"}${this.host}${slash}${this.pathname}${this.search}${this.hash}`;
    }
    toString() { return this.href; }
    toJSON() { return this.href; }
  }

  const url = { URL, fileURLToPath: (u) => host.filePath(`${u}`), pathToFileURL: (p) => new URL(host.fileURL(path.resolve(p))) };
  const pathOf = (file) => (file instanceof URL ? url.fileURLToPath(file) : file);

  const joinReferences = (parts) => concat(...parts.flatMap((part, i) => [i ? "/" : "", part]));
  const path = {
    sep: host.separator,
    join: (...parts) => (parts.findIndex(isReference) < 0 ? host.join(...parts) : joinReferences(parts)),
    resolve: (...parts) =>
      isReference(parts[0])
        ? joinReferences(parts)
        : parts.reduce((dir, part) => host.join(host.isAbsolute(`${part.toString()}`) ? "" : dir, part), host.cwd()),
    normalize: (p) => host.join(p.toString()),
    dirname: (p) => host.dirname(p.toString()),
    basename: (p, suffix = "") => {
      const name = host.basename(p.toString());
      return name.endsWith(suffix) ? name.slice(0, name.length - suffix.length) : name;
    },
    extname: (p) => host.extname(p.toString()),
    isAbsolute: (p) => host.isAbsolute(p.toString()),
  };
  path.posix = path;

  const readFileSync = (file) => host.readFile(pathOf(file).toString());
  const writes = "writeFile appendFile mkdir mkdtemp rm rmdir unlink rename copyFile cp chmod symlink link truncate open";
  const promises = { readFile: async (file) => readFileSync(file), ...refuseAll("fs.", writes) };
  const fs = {
    readFileSync,
    existsSync: (file) => host.exists(pathOf(file).toString()),
    readdirSync: (dir) => [...host.readDir(pathOf(dir).toString())],
    promises,
    ...refuseAll("fs.", `${writes} ${writes.replace(/\w+/g, "$&Sync")} createWriteStream`),
  };

  const createHash = (algorithm) => {
    let text = "";
    const hash = { update: (more) => ((text += more.toString()), hash), digest: (encoding) => host.digest(algorithm, text, encoding) };
    return hash;
  };
  const crypto = { createHash, randomBytes: Math.random, randomUUID: Math.random };

  const loadDotenv = () => (host.note("No .env file is loaded. Set the variables where mcpolyglot starts, such as in the client's env block."), {});
  const process = {
    env,
    argv: [],
    platform: host.platform,
    cwd: host.cwd,
    loadEnvFile: loadDotenv,
    exit: () => host.fail("the script called process.exit"),
  };

  const createRequire = (from) => (name) =>
    name.endsWith(".json")
      ? JSON.parse(readFileSync(new URL(name, from.startsWith("file:") ? from : host.fileURL(from))))
      : host.fail(`cannot translate require(${JSON.stringify(name)}). Use import`);

  const modules = {
    url, path, fs, process, crypto,
    "path/posix": path,
    "fs/promises": promises,
    os: { homedir: () => env[host.platform === "win32" ? "USERPROFILE" : "HOME"], tmpdir: () => host.or(env.TMPDIR, () => "/tmp", false), EOL: "\n" },
    module: { createRequire },
    dotenv: { config: loadDotenv },
    "@mcpolyglot/config": { defineConfig: (config) => (typeof config === "function" ? config() : config) },
  };
  host.module = (name) => (name === "dotenv/config" ? loadDotenv() : modules[name]);

  // The script's output would corrupt the protocol on stdout, so it goes nowhere.
  const console = new Proxy({}, { get: () => () => {} });
  const structuredClone = (v) =>
    isReference(v) || v === null || typeof v !== "object" ? v
    : Array.isArray(v) ? v.map(structuredClone)
    : Object.fromEntries(Object.entries(v).map(([key, value]) => [key, structuredClone(value)]));
  Object.assign(globalThis, { URL, process, console, structuredClone, global: globalThis, ...refuseAll("", "fetch WebSocket") });
  // Code made from text would escape the instrumenter.
  globalThis.eval = globalThis.Function = function () { host.fail("cannot translate code that is made from text"); };
};
