// What the user has set, kept through Back and a reload. It goes when the browser's tab is closed.

const held = new Map(); // for what is too large to store

export function recall(key, otherwise) {
  return JSON.parse(held.get(key) ?? sessionStorage.getItem(`gpengine ${key}`)) ?? otherwise;
}

export function remember(key, value) {
  held.set(key, JSON.stringify(value ?? null));
  try {
    sessionStorage.setItem(`gpengine ${key}`, held.get(key));
  } catch {
    sessionStorage.removeItem(`gpengine ${key}`);
  }
  return value;
}
