// Checking and measuring a lesson in a Worker.

import type { Examiner } from "../engine/lesson/check.js";
import { isRecorded } from "../engine/recording/scene.js";
import type { Connection } from "../state/connection.js";
import { isLight } from "../state/kinds.js";
import { Lazy } from "../state/lazy.js";

const recordings = new Lazy(() =>
  Promise.all([import("../engine/lesson/recorded.js"), import("../recording/shelf.js")]),
);

export function examinerOn(connection: Connection): Examiner {
  return {
    checkShape: (lesson) => connection.call("checkLessonShape", lesson),
    async read(scene, readings) {
      if (isRecorded(scene)) {
        const [{ recordedReadings }, { recordingOf }] = await recordings.load();
        connection.requireFull();
        return recordedReadings(scene, readings, (run) => recordingOf(connection, run));
      }
      if (!isLight(scene) || Object.values(readings).some(({ read }) => read === "dispatches"))
        connection.requireFull();
      return connection.call("takeReadings", scene, readings);
    },
  };
}
