// The server renders every page. These scripts send forms without leaving the page, keep the page
// current, keep what has been typed, and add dragging and the microphone.
import "./drafts.js";
import "./forms.js";
import "./composer.js";
import { announce, listen } from "./page.js";

announce("shown");
listen();
