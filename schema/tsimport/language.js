// What the instrumented script calls in place of operators, and the built-ins that would
// otherwise take a reference for an ordinary object without looking into it.
(host) => {
  const { isReference, isNumeric, known, concat } = host;
  const isText = (v) => (isReference(v) ? !isNumeric(v) : typeof v === "string");
  const toNumber = (v, convert) => (isReference(v) ? host.toNumber(v) : convert(v));

  const hooks = {
    known,
    concat,
    or: host.or,
    literal: host.literal,
    spread: host.spread,
    add: (a, b) => ((isReference(a) || isReference(b)) && (isText(a) || isText(b)) ? concat(a, b) : a + b),
    number: (v) => toNumber(v, (v) => +v),
    present: (v) => (isReference(v) ? true : v),
    referenceElse: (v, other) => (isReference(v) ? v : other()),
    choose: (test, yes, no) => {
      if (!isReference(test)) return test ? yes() : no();
      const chosen = yes();
      return isReference(chosen) && host.sameText(test, chosen) ? host.or(chosen, no, false) : known(test);
    },
    typeOfName: (type, read) => (type === "object" && known(read()), type),
    withDefault: (from, key, fallback) =>
      from != null && isReference(from[key])
        ? new Proxy({}, { get: (_, k) => (k === key ? host.or(from[k], fallback, true) : from[k]) })
        : from,
  };
  for (const name in hooks) globalThis["$hook$" + name] = hooks[name];

  const wrap = (owner, name, apply) => {
    owner[name] = new Proxy(owner[name], { apply: (real, self, args) => apply((...a) => Reflect.apply(real, self, a), args, self) });
  };
  wrap(globalThis, "String", (real, args) => (isReference(args[0]) ? concat(args[0]) : real(...args)));
  for (const [owner, name] of [[globalThis, "parseInt"], [globalThis, "parseFloat"], [Number, "parseInt"], [Number, "parseFloat"], [globalThis, "Number"]]) {
    wrap(owner, name, (real, args) => (isReference(args[0]) && (args[1] ?? 10) === 10 ? host.toNumber(args[0]) : real(...args)));
  }
  wrap(Array.prototype, "join", (real, [separator = ","], items) =>
    Array.prototype.findIndex.call(items, isReference) < 0
      ? real(separator)
      : concat(...items.flatMap((item, i) => [i ? separator : "", item ?? ""])));

  const comparing = [
    [globalThis, "Boolean"], [Object, "is"], [Set.prototype, "has"], [Map.prototype, "has", "get"],
    [Number, "isNaN", "isFinite", "isInteger"], [Array.prototype, "includes", "indexOf", "lastIndexOf"],
  ];
  for (const [owner, ...names] of comparing) {
    for (const name of names) {
      wrap(owner, name, (real, args, self) => {
        if (Array.isArray(self)) self.forEach((item) => known(item));
        return real(...args.map((arg) => known(arg)));
      });
    }
  }
  for (const name of ["filter", "find", "findLast", "some", "every"]) {
    wrap(Array.prototype, name, (real, [test, self]) => real((...args) => known(test.apply(self, args))));
  }

  Math.random = () => host.fail("cannot translate a random value. Write a fixed one, or a reference such as ${env:NAME}");
};
