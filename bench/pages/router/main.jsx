// A small shop on React Router. VITE_BUG builds it with a bug in one of its components.
import { createRoot } from "react-dom/client";
import { createBrowserRouter, Link, Outlet, RouterProvider, useLoaderData } from "react-router";

const BUG = import.meta.env.VITE_BUG;

function Layout() {
  return (
    <>
      <div>
        <b>Garden shop</b> <Link to="/">Tools</Link> <input placeholder="Search" />
      </div>
      <Outlet />
    </>
  );
}

function Items() {
  const items = useLoaderData();
  return (
    <ul>
      {items.map((item) => (
        <li key={item.name}>{BUG ? item.details.name : `${item.name}: ${item.text}`}</li>
      ))}
    </ul>
  );
}

const items = {
  path: BUG === "route" ? "/shop" : "/",
  loader: () => fetch("/items.json").then((response) => response.json()),
  element: <Items />,
  errorElement: BUG === "caught" ? <p>Da ist etwas schiefgelaufen.</p> : undefined,
};
const router = createBrowserRouter([{ element: <Layout />, children: [items] }]);
createRoot(document.getElementById("root")).render(<RouterProvider router={router} />);
