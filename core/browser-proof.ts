/** The header in which a page sends the half of its sign-in that is not in the cookie. */
export const proofHeader = "x-tapfleet-proof";

/** A sign-in link carries its code in the fragment, which a browser sends to no server. */
export const linkPrefix = "#sign-in=";
