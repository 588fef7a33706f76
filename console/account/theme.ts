export const themes = ["System", "Light", "Dark"];

const themeKey = "tapfleet.theme";

export function savedTheme(): string {
  return localStorage.getItem(themeKey) ?? "System";
}

export function applyTheme(theme: string): void {
  localStorage.setItem(themeKey, theme);
  document.documentElement.dataset["theme"] = theme;
}
