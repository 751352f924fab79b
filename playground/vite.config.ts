import { defineConfig } from 'vite';

/** These make the page cross-origin isolated, which lets a fit use every core. */
const headers = { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' };

export default defineConfig({
  // Relative addresses let the built files be served from any folder.
  base: './',
  worker: { format: 'es' },
  server: { host: '127.0.0.1', headers },
});
