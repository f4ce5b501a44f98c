// How Chromium is started. `npm test` and `npm run bench` put its path in CHROMIUM.

const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];

/** Chromium heeds only the last such list, so this one repeats those of Playwright's that bear on these tests. */
const FEATURES_OFF = [
  // Each new window would load these two pages of its own, which take longer than most tests.
  ...["WebUIOmniboxPopup", "WebUIOmniboxAimPopup"],
  // Calls to other hosts.
  ...[
    "AimEnabled",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PreconnectToSearch",
  ],
  // Behaviour that Playwright cannot drive.
  ...["AvoidCorsURLLoaderRestartOnRedirect", "AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose"],
  ...["HttpsUpgrades", "PaintHolding", "SuppressFullscreenFromUnfocusedView", "ThirdPartyStoragePartitioning"],
];

/** With the adapter below, the page itself would be drawn by an emulated GPU, at ten times the cost. */
const PAINT_ON_CPU = ["--disable-gpu-compositing", "--disable-gpu-rasterization", "--disable-accelerated-2d-canvas"];

/** Without these, headless Chromium has no adapter. */
const SOFTWARE_WEBGPU = [
  "--enable-unsafe-webgpu",
  "--use-webgpu-adapter=swiftshader",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
];

export function launchOptions({ webgpu }) {
  const args = [
    ...QUIET,
    `--disable-features=${FEATURES_OFF}`,
    ...(webgpu ? [...SOFTWARE_WEBGPU, ...PAINT_ON_CPU] : []),
  ];
  return { executablePath: process.env.CHROMIUM, args };
}
