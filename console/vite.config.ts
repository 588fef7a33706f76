import { defineConfig } from "vite";

export default defineConfig({
  logLevel: "error",
  build: {
    outDir: "../dist/console",
    emptyOutDir: true,
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    // The first to have `light-dark()`, which the colors are written in.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    reportCompressedSize: false,
  },
});
