// Builds dist/ as tsdown.config.ts says. Unlike tsdown's command, this is quiet when all is well.
import { build } from 'tsdown';

await build({ logLevel: 'warn' });
